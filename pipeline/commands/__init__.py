"""One module a command, each thin over a public function."""
