from tidl_regress.offload import refused_by
from tidl_regress.toys.recurrent import over_columns

TWIN = {"op": "MatMul"}

toy = over_columns


trigger = refused_by("operator_type", as_in="11_02_04_00")
