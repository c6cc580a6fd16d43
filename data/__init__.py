"""Reading, validation and storage of datasets. The entry point is `epicarta.data.load.load_dataset`."""
