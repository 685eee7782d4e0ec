"""The floor, and the level room frame that stands on it."""

from clavicle.core.floor.finder import FloorFinder, room_from_floor

__all__ = ["FloorFinder", "room_from_floor"]
