"""Each module here is a suite: its `suite(options)` returns a `report.Suite`."""
