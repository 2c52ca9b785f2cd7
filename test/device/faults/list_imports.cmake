# Writes the OpenCL functions that LIBRARY imports to OUTPUT, one on each line.
execute_process(COMMAND ${NM} -u ${LIBRARY} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " cl[A-Z][A-Za-z0-9]+" names "${symbols}")
list(REMOVE_DUPLICATES names)
list(TRANSFORM names STRIP)
list(JOIN names "\n" text)
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "${text}\n")
