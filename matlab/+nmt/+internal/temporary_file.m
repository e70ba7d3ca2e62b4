function [path, deletion] = temporary_file()
%TEMPORARY_FILE Make an empty file that only its owner can read, and that goes when DELETION is cleared.
[status, path] = system('mktemp');
if status ~= 0
    error('nmt:failure', 'no temporary file can be made: %s', path);
end
path = strtrim(path);
deletion = onCleanup(@() delete(path));
end
