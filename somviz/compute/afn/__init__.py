"""The auto-associative feedforward network (AFN): an autoencoder of five layers, D–x–d–x–D."""
