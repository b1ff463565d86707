"""`rocprof_trace_decoder.rcv`, under the name that AMD's development branch gives it."""

from ..rcv import *  # noqa: F403
from ..rcv import __all__ as __all__
