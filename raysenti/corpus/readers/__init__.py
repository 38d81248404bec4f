"""One reader for each kind of file. A reader of tables is a function from a file to a `TableFile`."""
