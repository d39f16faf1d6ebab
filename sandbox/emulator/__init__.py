"""GKE, Dataproc and Compute Engine on loopback, and a generic API for the other services.

Comments mark where a behaviour comes from. *Recorded*: seen in traffic of the real APIs.
*Documented*: stated by Google's references or in public reports. *Assumed*: our best guess.
"""

from sandbox.emulator.emulator import Emulator
from sandbox.emulator.faults import Fault
from sandbox.emulator.generic import GenericApi
from sandbox.emulator.routing import Request

__all__ = ["Emulator", "Fault", "GenericApi", "Request"]
