"""Reading a preview: running it or finding it in a saved file, and checking that it is whole."""
