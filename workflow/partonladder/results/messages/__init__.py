"""What a run says to its reader, in the terminal and in the report."""
