"""Which rows are set aside and which are counted, and the digests that recognise them."""
