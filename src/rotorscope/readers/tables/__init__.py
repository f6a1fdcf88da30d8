"""Tables as people save them: finding the header and the numbers in delimited text."""
