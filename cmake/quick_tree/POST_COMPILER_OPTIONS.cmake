# SPDX-License-Identifier: Apache-2.0
# In the quick tree only xflow is compiled for each instruction set. CMake keeps the macro that this one
# replaces, under its name with an underscore in front.
macro(ocv_add_dispatched_file stem)
  if(DEFINED XFLOW_ROOT)
    _ocv_add_dispatched_file(${stem} ${ARGN})
  else()
    _ocv_add_dispatched_file(${stem})
  endif()
endmacro()
