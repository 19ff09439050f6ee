"""Whole corpora, in and out: Kaldi, Lhotse, NeMo, the Montreal Forced Aligner and wordclock's own manifests."""
