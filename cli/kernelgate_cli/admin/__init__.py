"""One module for each `kernelgate admin` command. Each defines `command`."""
