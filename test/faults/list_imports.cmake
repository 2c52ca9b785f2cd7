# Writes the OpenCL functions that LIBRARY imports to OUTPUT, as a list of C++ strings.
execute_process(COMMAND ${NM} -u ${LIBRARY} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " cl[A-Z][A-Za-z0-9]+" names "${symbols}")
list(REMOVE_DUPLICATES names)
list(TRANSFORM names REPLACE " (.+)" "\"\\1\",")
list(JOIN names "\n" text)
file(CONFIGURE OUTPUT ${OUTPUT} CONTENT "${text}\n")
