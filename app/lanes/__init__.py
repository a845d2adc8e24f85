"""Pictures of lanes, byte selections and matrix layouts, for any page, and their downloads."""
