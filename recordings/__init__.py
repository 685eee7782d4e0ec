"""The bundled demo recording."""
