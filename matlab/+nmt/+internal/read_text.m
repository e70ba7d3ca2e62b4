function text = read_text(path)
%READ_TEXT Return the contents of a file in UTF-8.
file = fopen(path, 'r', 'n', 'UTF-8');
text = fread(file, [1, Inf], '*char');
fclose(file);
end
