//! Internal to wavelens: AMD GPU code objects and instructions.
