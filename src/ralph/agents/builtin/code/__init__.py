"""Finding one's way in code: text search, symbols and language servers."""
