"""Files, cameras and streams from outside: `video`, `boxes`, `joints` and `params`."""
