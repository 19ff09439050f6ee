"""A DNN-HMM: a small network scores phone states every 10 ms, and a search lays the words over them."""
