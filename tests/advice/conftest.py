import pytest

from vendor_node.advice.history import read_history

HISTORY = """\
case,description,step,technique,equipment,failure,date
T1,Loss of signal on the east span,Test,OTDR trace,FTB-730,1,2026-01-13
T1,Loss of signal on the east span,Repair,splice,Fujikura,1,2026-01-13
T1,Loss of signal on the east span,Test,power reading,OPM-1,1,2026-01-13
T2,"Temperature high, fan stalled",Inspection,visual check,camera,2,2026-02-14
T2,"Temperature high, fan stalled",Repair,fan swap,spares kit,2,2026-02-14
T3,Loss of signal after roadworks,Triage,alarm review,NMS,1,2026-03-15
T3,Loss of signal after roadworks,Test,OTDR trace,MT9085,1,2026-03-15
T3,Loss of signal after roadworks,Repair,splice,Fujikura,1,2026-03-15
T3,Loss of signal after roadworks,Test,power reading,OPM-1,1,2026-03-15
T4,PSU output voltage unstable at Besançon,Test,load test,load bank,3,2026-04-16
T4,PSU output voltage unstable at Besançon,Repair,supply swap,spares kit,3,2026-04-16
T5,Loss of signal in both directions,Test,OTDR trace,FTB-730,1,2026-05-17
T5,Loss of signal in both directions,Repair,splice,Fujikura,1,2026-05-17
T5,Loss of signal in both directions,Test,power reading,OPM-1,1,2026-05-17
T6,Packet drops and interface flapping,Test,loopback,BERT-A,4,2026-06-18
"""


@pytest.fixture
def history(tmp_path):
    path = tmp_path / "history.csv"
    path.write_text(HISTORY, encoding="utf-8")
    return path


@pytest.fixture
def cases(history):
    return read_history(history)
