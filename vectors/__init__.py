"""Vector tables: formats, look-up and neighbours."""
