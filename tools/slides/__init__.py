"""Make a deck for each part of the book, from the chapters' own cells."""
