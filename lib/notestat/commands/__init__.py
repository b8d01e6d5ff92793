"""One module or package for each command, under the command's name."""
