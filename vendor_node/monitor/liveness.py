"""Which sources are live, and so where silence means 0 and where it means unknown."""

from corrobit.bits import mask_of
from vendor_node.inventory import Inventory
from vendor_node.monitor.board import Board
from vendor_node.monitor.tracks import Tracker
from vendor_node.observations import Product


class Liveness:
    def __init__(self, tracker: Tracker, inventory: Inventory, board: Board):
        self.products: dict[str, Product] = {}
        self.heard_on: dict[str, str] = {}
        """The source of each device's latest match."""
        self._tracker, self._inventory, self._board = tracker, inventory, board
        watches = tracker.watches.values()
        self._log_bits = mask_of(watch.bits[0] for watch in watches if watch.of_lines)

    def is_up(self, source: str) -> bool:
        return source in self.products and (source, None) not in self._tracker.blind

    def up(self, source: str, product: Product, now: float, device: str | None) -> None:
        lost = {(source, None), (source, device and self._inventory.device(device))}
        if source in self.products and not lost & self._tracker.blind:
            return
        only = self._inventory.device(device) if device and self.is_up(source) else None
        self.products[source] = product
        self._tracker.blind -= lost
        if product == "lines":
            self._await_lines(source, now)
        self._reconsider(source, only, now)

    def down(self, source: str, now: float, device: str | None) -> None:
        lost = source, device and self._inventory.device(device)
        if lost not in self._tracker.blind:
            self._tracker.blind.add(lost)
            self._reconsider(*lost, now)

    def _await_lines(self, source: str, now: float) -> None:
        """Start the wait for each expected line again: time spent deaf is no absence."""
        tracker = self._tracker
        for watch in tracker.watches.values():
            if not watch.awaits:
                continue
            for device in self._inventory.devices if watch.detector.of_whole_devices else ():
                place = tracker.locate(device, "", None)
                if place.scopes and place.key not in watch.tracks:
                    tracker.open(watch, place, source)
            for track in list(watch.tracks.values()):
                if track.source == source and not track.state.level:
                    tracker.restart(track, now, now)

    def _reconsider(self, source: str, device: str | None, now: float) -> None:
        """Polled devices fail by the thousand, so each must cost only its own tracks."""
        polled = self.products.get(source) == "readings"
        for track in self._tracker.measured.get(device, ()) if device and polled else self._tracker:
            if track.source == source:
                self._tracker.update(track, now)
        if self.products.get(source) == "lines":
            self._listen(now)
        self._board.flush(now, now)

    def _listen(self, now: float) -> None:
        """A device that has not been heard yet may be behind any source of lines."""
        lost = {pair for pair in self._tracker.blind if self.products.get(pair[0]) == "lines"}
        dead = {source for source, device in lost if device is None}
        silent = {device for _, device in lost}

        def deaf(device: str) -> bool:
            source = self.heard_on.get(device)
            return device in silent or (source in dead if source else bool(dead))

        for name, scope in self._board.scopes.items():
            hearing = not lost or not any(map(deaf, self._inventory.devices_at[name]))
            self._board.listen(scope, self._log_bits, hearing, now)
