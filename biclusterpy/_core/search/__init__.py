"""The default method: propose groups of samples, sharpen them with their marker genes, keep what is new and real."""
