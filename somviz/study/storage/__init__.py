"""How a study is kept on disk."""
