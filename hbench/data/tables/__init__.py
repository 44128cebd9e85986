"""Tables of texts and labels, as people save them."""
