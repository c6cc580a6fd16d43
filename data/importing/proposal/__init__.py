"""The steps of the proposed mapping. The entry point is `epicarta.data.importing.propose.propose_dataset`."""
