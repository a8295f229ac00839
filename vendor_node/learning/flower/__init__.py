"""The Flower app that trains one detector across a vendor's sites, and the means to run it."""

import os

# Flower calls home unless these are set before it is imported. Its programs inherit them.
os.environ.update(FLWR_TELEMETRY_ENABLED="0", FLWR_DISABLE_UPDATE_CHECK="1")
