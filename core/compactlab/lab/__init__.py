"""Evidence about policies over many conversations."""
