"""What raters read of a response, as a key holder reviews and changes it."""
