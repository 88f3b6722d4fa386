# A script: writes OUTPUT, a C file in which the string SYMBOL is a digest of the contents of FILES.
foreach(file IN LISTS FILES)
    file(SHA256 ${file} digest)
    string(APPEND digests ${digest})
endforeach()
string(SHA256 digest ${digests})
file(WRITE ${OUTPUT} "const char ${SYMBOL}[] = \"${digest}\";\n")
