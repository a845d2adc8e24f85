"""The listing page, uploads and the porting report, apart from HTTP."""
