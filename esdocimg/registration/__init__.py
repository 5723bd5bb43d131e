"""Lay one picture on another: correspondences, a plane, its bends, and optical flow."""
