"""The vendor's side: private detectors, and the node that sends only their bits."""
