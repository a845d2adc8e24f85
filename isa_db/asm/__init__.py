"""The assembly language: statements, expressions, directives and layout."""
