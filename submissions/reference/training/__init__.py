"""Making a submission's weights from its recipe file. Nothing here runs in a container."""
