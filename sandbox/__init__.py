"""The toolchain, API emulator and plugin stand-in that tests and the demo run on. Not shipped."""
