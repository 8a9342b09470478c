"""One format to a file. Each has a FORMAT, which `registry` lists."""
