"""Making a federation's folder: the authority, certificates and starter files."""
