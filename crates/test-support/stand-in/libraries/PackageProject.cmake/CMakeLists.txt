function(packageProject)
endfunction()
