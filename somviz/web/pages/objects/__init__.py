"""The Objects page, a module for each of its views."""
