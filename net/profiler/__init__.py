"""The network profiler: every byte of UDP payload, booked to one owner.

Traffic goes: Connection -> tap.Tap -> capture.Capture, which closes a blocks.Block each second ->
file.TraceWriter and live.Live. Reports start from file.TraceReader.
"""
