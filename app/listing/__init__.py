"""Uploads, and the JSON twins of the explorer's listing and porting report."""
