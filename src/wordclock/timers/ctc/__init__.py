"""The `ctc` timer: forced alignment with wav2vec 2.0, or with another CTC model."""
