+ slake 1.0 .
