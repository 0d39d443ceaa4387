"""Figures. Each is laid out once, as plain shapes, and then painted as SVG, PDF or PNG."""
