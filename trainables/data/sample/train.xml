<?xml version="1.0" encoding="UTF-8"?>
<!-- Written and labelled by a language model; no item comes from COPA. Each pair of alternatives appears under
     two premises, with each alternative right once, so the alternatives alone say nothing of the answer. -->
<copa-corpus version="1.0">
  <item id="s1" asks-for="cause" most-plausible-alternative="1">
    <p>The loaf came out flat and dense.</p>
    <a1>The baker left out the yeast.</a1>
    <a2>The baker forgot to set the timer.</a2>
  </item>
  <item id="s2" asks-for="cause" most-plausible-alternative="2">
    <p>The loaf came out black and smoking.</p>
    <a1>The baker left out the yeast.</a1>
    <a2>The baker forgot to set the timer.</a2>
  </item>
  <item id="s3" asks-for="effect" most-plausible-alternative="1">
    <p>The gardener watered the ferns every morning.</p>
    <a1>The ferns grew tall and green.</a1>
    <a2>The ferns turned brown and brittle.</a2>
  </item>
  <item id="s4" asks-for="effect" most-plausible-alternative="2">
    <p>The gardener left the ferns in a dry shed all summer.</p>
    <a1>The ferns grew tall and green.</a1>
    <a2>The ferns turned brown and brittle.</a2>
  </item>
  <item id="s5" asks-for="cause" most-plausible-alternative="2">
    <p>The cyclist stopped to patch her inner tube.</p>
    <a1>Dusk was falling on the road.</a1>
    <a2>She had ridden over a thorn.</a2>
  </item>
  <item id="s6" asks-for="cause" most-plausible-alternative="1">
    <p>The cyclist stopped to switch on her lamp.</p>
    <a1>Dusk was falling on the road.</a1>
    <a2>She had ridden over a thorn.</a2>
  </item>
  <item id="s7" asks-for="effect" most-plausible-alternative="1">
    <p>Omar stirred three spoons of honey into the yogurt.</p>
    <a1>It tasted sweeter.</a1>
    <a2>It tasted sharper.</a2>
  </item>
  <item id="s8" asks-for="effect" most-plausible-alternative="2">
    <p>Omar squeezed two limes into the yogurt.</p>
    <a1>It tasted sweeter.</a1>
    <a2>It tasted sharper.</a2>
  </item>
  <item id="s9" asks-for="cause" most-plausible-alternative="1">
    <p>The ferry stayed in the harbour all day.</p>
    <a1>A gale was blowing at sea.</a1>
    <a2>The island was holding a festival.</a2>
  </item>
  <item id="s10" asks-for="cause" most-plausible-alternative="2">
    <p>The ferry had no empty seats.</p>
    <a1>A gale was blowing at sea.</a1>
    <a2>The island was holding a festival.</a2>
  </item>
  <item id="s11" asks-for="effect" most-plausible-alternative="1">
    <p>The kitten spotted a moth on the curtain.</p>
    <a1>It leapt into the air.</a1>
    <a2>It dozed off.</a2>
  </item>
  <item id="s12" asks-for="effect" most-plausible-alternative="2">
    <p>The kitten finished a big meal by the warm stove.</p>
    <a1>It leapt into the air.</a1>
    <a2>It dozed off.</a2>
  </item>
  <item id="s13" asks-for="cause" most-plausible-alternative="1">
    <p>The beekeeper's hand swelled up.</p>
    <a1>A bee had stung it.</a1>
    <a2>A honey jar had leaked on it.</a2>
  </item>
  <item id="s14" asks-for="cause" most-plausible-alternative="2">
    <p>The beekeeper's hand was sticky.</p>
    <a1>A bee had stung it.</a1>
    <a2>A honey jar had leaked on it.</a2>
  </item>
  <item id="s15" asks-for="effect" most-plausible-alternative="1">
    <p>Mira left the butter on the sunny windowsill.</p>
    <a1>It turned into a puddle.</a1>
    <a2>It became too hard to spread.</a2>
  </item>
  <item id="s16" asks-for="effect" most-plausible-alternative="2">
    <p>Mira left the butter in the freezer.</p>
    <a1>It turned into a puddle.</a1>
    <a2>It became too hard to spread.</a2>
  </item>
  <item id="s17" asks-for="cause" most-plausible-alternative="1">
    <p>The referee sent the defender off.</p>
    <a1>The defender had punched an opponent.</a1>
    <a2>The defender had twisted his knee.</a2>
  </item>
  <item id="s18" asks-for="cause" most-plausible-alternative="2">
    <p>The doctor carried the defender off.</p>
    <a1>The defender had punched an opponent.</a1>
    <a2>The defender had twisted his knee.</a2>
  </item>
  <item id="s19" asks-for="effect" most-plausible-alternative="2">
    <p>The printer ran out of toner.</p>
    <a1>The clerk refilled the tray.</a1>
    <a2>The pages came out faint.</a2>
  </item>
  <item id="s20" asks-for="effect" most-plausible-alternative="1">
    <p>The printer ran out of paper.</p>
    <a1>The clerk refilled the tray.</a1>
    <a2>The pages came out faint.</a2>
  </item>
  <item id="s21" asks-for="cause" most-plausible-alternative="2">
    <p>The camper woke up covered in itchy bumps.</p>
    <a1>Rain had entered the tent.</a1>
    <a2>Mosquitoes had entered the tent.</a2>
  </item>
  <item id="s22" asks-for="cause" most-plausible-alternative="1">
    <p>The camper woke up in a soaked sleeping bag.</p>
    <a1>Rain had entered the tent.</a1>
    <a2>Mosquitoes had entered the tent.</a2>
  </item>
  <item id="s23" asks-for="effect" most-plausible-alternative="1">
    <p>The toddler missed his afternoon nap.</p>
    <a1>He was cranky all evening.</a1>
    <a2>He needed a long bath.</a2>
  </item>
  <item id="s24" asks-for="effect" most-plausible-alternative="2">
    <p>The toddler played in a muddy ditch.</p>
    <a1>He was cranky all evening.</a1>
    <a2>He needed a long bath.</a2>
  </item>
  <item id="s25" asks-for="cause" most-plausible-alternative="2">
    <p>Lena squinted at the tiny label.</p>
    <a1>Some old fish was rotting there.</a1>
    <a2>She had mislaid her reading glasses.</a2>
  </item>
  <item id="s26" asks-for="cause" most-plausible-alternative="1">
    <p>Lena held her nose beside the bin.</p>
    <a1>Some old fish was rotting there.</a1>
    <a2>She had mislaid her reading glasses.</a2>
  </item>
  <item id="s27" asks-for="effect" most-plausible-alternative="2">
    <p>A frost struck the orchard in blossom time.</p>
    <a1>The trees bore plenty of apples.</a1>
    <a2>The trees bore hardly any apples.</a2>
  </item>
  <item id="s28" asks-for="effect" most-plausible-alternative="1">
    <p>Bees visited every blossom in the orchard.</p>
    <a1>The trees bore plenty of apples.</a1>
    <a2>The trees bore hardly any apples.</a2>
  </item>
  <item id="s29" asks-for="cause" most-plausible-alternative="1">
    <p>The diver hurried back to the surface.</p>
    <a1>Her air tank was nearly empty.</a1>
    <a2>A rare turtle glided past.</a2>
  </item>
  <item id="s30" asks-for="cause" most-plausible-alternative="2">
    <p>The diver reached for her camera.</p>
    <a1>Her air tank was nearly empty.</a1>
    <a2>A rare turtle glided past.</a2>
  </item>
  <item id="s31" asks-for="effect" most-plausible-alternative="2">
    <p>The tailor cut the trouser legs too short.</p>
    <a1>The customer needed a belt.</a1>
    <a2>The customer's ankles showed.</a2>
  </item>
  <item id="s32" asks-for="effect" most-plausible-alternative="1">
    <p>The tailor made the waistband too wide.</p>
    <a1>The customer needed a belt.</a1>
    <a2>The customer's ankles showed.</a2>
  </item>
  <item id="s33" asks-for="cause" most-plausible-alternative="1">
    <p>The bathroom mirror misted over.</p>
    <a1>Someone had taken a steamy shower.</a1>
    <a2>The hook had come out of the wall.</a2>
  </item>
  <item id="s34" asks-for="cause" most-plausible-alternative="2">
    <p>The bathroom mirror lay in pieces.</p>
    <a1>Someone had taken a steamy shower.</a1>
    <a2>The hook had come out of the wall.</a2>
  </item>
  <item id="s35" asks-for="effect" most-plausible-alternative="2">
    <p>The author's novel won a major prize.</p>
    <a1>She had to start the book over.</a1>
    <a2>Bookshops ordered more copies.</a2>
  </item>
  <item id="s36" asks-for="effect" most-plausible-alternative="1">
    <p>The author's only manuscript burned.</p>
    <a1>She had to start the book over.</a1>
    <a2>Bookshops ordered more copies.</a2>
  </item>
  <item id="s37" asks-for="cause" most-plausible-alternative="2">
    <p>The passengers were moved onto a bus.</p>
    <a1>The train was nearing its last stop.</a1>
    <a2>A landslide had buried the railway.</a2>
  </item>
  <item id="s38" asks-for="cause" most-plausible-alternative="1">
    <p>The passengers gathered up their luggage.</p>
    <a1>The train was nearing its last stop.</a1>
    <a2>A landslide had buried the railway.</a2>
  </item>
  <item id="s39" asks-for="effect" most-plausible-alternative="1">
    <p>Tariq drank four espressos after supper.</p>
    <a1>He lay awake for hours.</a1>
    <a2>His stomach rumbled for hours.</a2>
  </item>
  <item id="s40" asks-for="effect" most-plausible-alternative="2">
    <p>Tariq ate nothing after breakfast.</p>
    <a1>He lay awake for hours.</a1>
    <a2>His stomach rumbled for hours.</a2>
  </item>
  <item id="s41" asks-for="cause" most-plausible-alternative="1">
    <p>The garden gate squeaked.</p>
    <a1>Its hinges needed oil.</a1>
    <a2>Its paint was still wet.</a2>
  </item>
  <item id="s42" asks-for="cause" most-plausible-alternative="2">
    <p>The garden gate left green marks on my coat.</p>
    <a1>Its hinges needed oil.</a1>
    <a2>Its paint was still wet.</a2>
  </item>
  <item id="s43" asks-for="effect" most-plausible-alternative="2">
    <p>The skater hit a crack in the ice.</p>
    <a1>She earned top marks.</a1>
    <a2>She tumbled over.</a2>
  </item>
  <item id="s44" asks-for="effect" most-plausible-alternative="1">
    <p>The skater landed every jump.</p>
    <a1>She earned top marks.</a1>
    <a2>She tumbled over.</a2>
  </item>
  <item id="s45" asks-for="cause" most-plausible-alternative="1">
    <p>The librarian charged me a fee.</p>
    <a1>I brought the atlas back a month late.</a1>
    <a2>I was chatting loudly on the phone.</a2>
  </item>
  <item id="s46" asks-for="cause" most-plausible-alternative="2">
    <p>The librarian asked me to whisper.</p>
    <a1>I brought the atlas back a month late.</a1>
    <a2>I was chatting loudly on the phone.</a2>
  </item>
  <item id="s47" asks-for="effect" most-plausible-alternative="1">
    <p>The dam released a surge of water.</p>
    <a1>The river rose over its banks.</a1>
    <a2>The river shrank to a trickle.</a2>
  </item>
  <item id="s48" asks-for="effect" most-plausible-alternative="2">
    <p>No rain fell in the valley for a year.</p>
    <a1>The river rose over its banks.</a1>
    <a2>The river shrank to a trickle.</a2>
  </item>
  <item id="s49" asks-for="cause" most-plausible-alternative="1">
    <p>Grandfather turned up the radio.</p>
    <a1>He could barely hear the news.</a1>
    <a2>His feet were getting cold.</a2>
  </item>
  <item id="s50" asks-for="cause" most-plausible-alternative="2">
    <p>Grandfather turned up the radiator.</p>
    <a1>He could barely hear the news.</a1>
    <a2>His feet were getting cold.</a2>
  </item>
  <item id="s51" asks-for="effect" most-plausible-alternative="2">
    <p>The potter dropped the finished jug.</p>
    <a1>It became hard and watertight.</a1>
    <a2>It broke into shards.</a2>
  </item>
  <item id="s52" asks-for="effect" most-plausible-alternative="1">
    <p>The potter fired the soft jug in the kiln.</p>
    <a1>It became hard and watertight.</a1>
    <a2>It broke into shards.</a2>
  </item>
  <item id="s53" asks-for="cause" most-plausible-alternative="1">
    <p>The lecturer repeated her explanation.</p>
    <a1>The class looked puzzled.</a1>
    <a2>Her throat was dry.</a2>
  </item>
  <item id="s54" asks-for="cause" most-plausible-alternative="2">
    <p>The lecturer sipped some water.</p>
    <a1>The class looked puzzled.</a1>
    <a2>Her throat was dry.</a2>
  </item>
  <item id="s55" asks-for="effect" most-plausible-alternative="1">
    <p>A fox crept into the henhouse.</p>
    <a1>The hens flapped about in panic.</a1>
    <a2>The hens pecked at the ground.</a2>
  </item>
  <item id="s56" asks-for="effect" most-plausible-alternative="2">
    <p>The farmer scattered grain by the henhouse.</p>
    <a1>The hens flapped about in panic.</a1>
    <a2>The hens pecked at the ground.</a2>
  </item>
  <item id="s57" asks-for="cause" most-plausible-alternative="1">
    <p>The laptop switched itself off.</p>
    <a1>Its battery had drained.</a1>
    <a2>I had mistyped my password.</a2>
  </item>
  <item id="s58" asks-for="cause" most-plausible-alternative="2">
    <p>The laptop refused to let me log in.</p>
    <a1>Its battery had drained.</a1>
    <a2>I had mistyped my password.</a2>
  </item>
  <item id="s59" asks-for="effect" most-plausible-alternative="2">
    <p>Nadia told her colleague a cruel lie.</p>
    <a1>The colleague brought her a gift.</a1>
    <a2>The colleague stopped trusting her.</a2>
  </item>
  <item id="s60" asks-for="effect" most-plausible-alternative="1">
    <p>Nadia covered her colleague's night shift.</p>
    <a1>The colleague brought her a gift.</a1>
    <a2>The colleague stopped trusting her.</a2>
  </item>
  <item id="s61" asks-for="cause" most-plausible-alternative="2">
    <p>The horse was limping.</p>
    <a1>A firework had exploded nearby.</a1>
    <a2>A stone was lodged in its hoof.</a2>
  </item>
  <item id="s62" asks-for="cause" most-plausible-alternative="1">
    <p>The horse was bolting across the field.</p>
    <a1>A firework had exploded nearby.</a1>
    <a2>A stone was lodged in its hoof.</a2>
  </item>
  <item id="s63" asks-for="effect" most-plausible-alternative="2">
    <p>The accountant found a mistake in the totals.</p>
    <a1>He cleared out his desk for good.</a1>
    <a2>He added up the figures again.</a2>
  </item>
  <item id="s64" asks-for="effect" most-plausible-alternative="1">
    <p>The accountant reached retirement age.</p>
    <a1>He cleared out his desk for good.</a1>
    <a2>He added up the figures again.</a2>
  </item>
  <item id="s65" asks-for="cause" most-plausible-alternative="1">
    <p>The white shirts came out pink.</p>
    <a1>A red sock was washed with them.</a1>
    <a2>A hot iron was run over them.</a2>
  </item>
  <item id="s66" asks-for="cause" most-plausible-alternative="2">
    <p>The white shirts came out smooth and crisp.</p>
    <a1>A red sock was washed with them.</a1>
    <a2>A hot iron was run over them.</a2>
  </item>
  <item id="s67" asks-for="effect" most-plausible-alternative="2">
    <p>The lighthouse lamp failed on a dark night.</p>
    <a1>A trawler came home fully laden.</a1>
    <a2>A trawler ran onto the rocks.</a2>
  </item>
  <item id="s68" asks-for="effect" most-plausible-alternative="1">
    <p>The fishermen came upon a huge shoal.</p>
    <a1>A trawler came home fully laden.</a1>
    <a2>A trawler ran onto the rocks.</a2>
  </item>
  <item id="s69" asks-for="cause" most-plausible-alternative="1">
    <p>The actor stood silent in the middle of the scene.</p>
    <a1>He had forgotten his next line.</a1>
    <a2>He was playing an old man.</a2>
  </item>
  <item id="s70" asks-for="cause" most-plausible-alternative="2">
    <p>The actor put on a false grey beard.</p>
    <a1>He had forgotten his next line.</a1>
    <a2>He was playing an old man.</a2>
  </item>
  <item id="s71" asks-for="effect" most-plausible-alternative="1">
    <p>Priya saved a little money every week.</p>
    <a1>She could finally afford a telescope.</a1>
    <a2>She cancelled her bank cards.</a2>
  </item>
  <item id="s72" asks-for="effect" most-plausible-alternative="2">
    <p>Priya lost her purse on the tram.</p>
    <a1>She could finally afford a telescope.</a1>
    <a2>She cancelled her bank cards.</a2>
  </item>
  <item id="s73" asks-for="cause" most-plausible-alternative="2">
    <p>The lemonade had lost its fizz.</p>
    <a1>The bottle had been shaken hard.</a1>
    <a2>The bottle had stood open for days.</a2>
  </item>
  <item id="s74" asks-for="cause" most-plausible-alternative="1">
    <p>The lemonade sprayed all over the table.</p>
    <a1>The bottle had been shaken hard.</a1>
    <a2>The bottle had stood open for days.</a2>
  </item>
  <item id="s75" asks-for="effect" most-plausible-alternative="1">
    <p>The pilot saw a storm ahead.</p>
    <a1>She steered around the clouds.</a1>
    <a2>She lowered the wheels.</a2>
  </item>
  <item id="s76" asks-for="effect" most-plausible-alternative="2">
    <p>The pilot was cleared to land.</p>
    <a1>She steered around the clouds.</a1>
    <a2>She lowered the wheels.</a2>
  </item>
  <item id="s77" asks-for="cause" most-plausible-alternative="2">
    <p>The parcel came back to the sender.</p>
    <a1>It was full of iron weights.</a1>
    <a2>The address on it was wrong.</a2>
  </item>
  <item id="s78" asks-for="cause" most-plausible-alternative="1">
    <p>The parcel cost a fortune to send.</p>
    <a1>It was full of iron weights.</a1>
    <a2>The address on it was wrong.</a2>
  </item>
  <item id="s79" asks-for="effect" most-plausible-alternative="2">
    <p>The boy rubbed the balloon on his hair.</p>
    <a1>It burst.</a1>
    <a2>It clung to the wall.</a2>
  </item>
  <item id="s80" asks-for="effect" most-plausible-alternative="1">
    <p>The boy pressed the balloon against a cactus.</p>
    <a1>It burst.</a1>
    <a2>It clung to the wall.</a2>
  </item>
  <item id="s81" asks-for="cause" most-plausible-alternative="2">
    <p>The runner slowed down to tie a knot.</p>
    <a1>The finish line had come into view.</a1>
    <a2>Her shoelace had come undone.</a2>
  </item>
  <item id="s82" asks-for="cause" most-plausible-alternative="1">
    <p>The runner sped up with all her strength.</p>
    <a1>The finish line had come into view.</a1>
    <a2>Her shoelace had come undone.</a2>
  </item>
  <item id="s83" asks-for="effect" most-plausible-alternative="2">
    <p>The miners struck a rich seam of silver.</p>
    <a1>The shaft was evacuated.</a1>
    <a2>The company's profits soared.</a2>
  </item>
  <item id="s84" asks-for="effect" most-plausible-alternative="1">
    <p>The miners smelled gas in the tunnel.</p>
    <a1>The shaft was evacuated.</a1>
    <a2>The company's profits soared.</a2>
  </item>
  <item id="s85" asks-for="cause" most-plausible-alternative="2">
    <p>The old spade was covered in rust.</p>
    <a1>It had been used to lever up a boulder.</a1>
    <a2>It had been left out in the rain.</a2>
  </item>
  <item id="s86" asks-for="cause" most-plausible-alternative="1">
    <p>The old spade's handle split.</p>
    <a1>It had been used to lever up a boulder.</a1>
    <a2>It had been left out in the rain.</a2>
  </item>
  <item id="s87" asks-for="effect" most-plausible-alternative="1">
    <p>The goalkeeper saved the last penalty.</p>
    <a1>Her teammates hugged her.</a1>
    <a2>Her teammates groaned.</a2>
  </item>
  <item id="s88" asks-for="effect" most-plausible-alternative="2">
    <p>The goalkeeper let the ball roll between her legs.</p>
    <a1>Her teammates hugged her.</a1>
    <a2>Her teammates groaned.</a2>
  </item>
  <item id="s89" asks-for="cause" most-plausible-alternative="2">
    <p>The nurse dimmed the ward lights.</p>
    <a1>A patient's wound had reopened.</a1>
    <a2>The patients were settling down to sleep.</a2>
  </item>
  <item id="s90" asks-for="cause" most-plausible-alternative="1">
    <p>The nurse ran to call the surgeon.</p>
    <a1>A patient's wound had reopened.</a1>
    <a2>The patients were settling down to sleep.</a2>
  </item>
  <item id="s91" asks-for="effect" most-plausible-alternative="2">
    <p>The cook left the rice boiling unattended.</p>
    <a1>It was still crunchy.</a1>
    <a2>It burned onto the pan.</a2>
  </item>
  <item id="s92" asks-for="effect" most-plausible-alternative="1">
    <p>The cook took the rice off the heat too soon.</p>
    <a1>It was still crunchy.</a1>
    <a2>It burned onto the pan.</a2>
  </item>
  <item id="s93" asks-for="cause" most-plausible-alternative="1">
    <p>The voters threw the mayor out of office.</p>
    <a1>He had pocketed public money.</a1>
    <a2>He had kept all his promises.</a2>
  </item>
  <item id="s94" asks-for="cause" most-plausible-alternative="2">
    <p>The voters gave the mayor a second term.</p>
    <a1>He had pocketed public money.</a1>
    <a2>He had kept all his promises.</a2>
  </item>
  <item id="s95" asks-for="effect" most-plausible-alternative="1">
    <p>The snail was touched on its feelers.</p>
    <a1>It drew back into its shell.</a1>
    <a2>It left a shiny trail.</a2>
  </item>
  <item id="s96" asks-for="effect" most-plausible-alternative="2">
    <p>The snail crawled across the patio.</p>
    <a1>It drew back into its shell.</a1>
    <a2>It left a shiny trail.</a2>
  </item>
  <item id="s97" asks-for="cause" most-plausible-alternative="2">
    <p>The bookshelf sagged in the middle.</p>
    <a1>Nobody had wiped it for years.</a1>
    <a2>It held too many heavy volumes.</a2>
  </item>
  <item id="s98" asks-for="cause" most-plausible-alternative="1">
    <p>The bookshelf was grey with dust.</p>
    <a1>Nobody had wiped it for years.</a1>
    <a2>It held too many heavy volumes.</a2>
  </item>
  <item id="s99" asks-for="effect" most-plausible-alternative="1">
    <p>The twins both wanted the last dumpling.</p>
    <a1>They quarrelled at the table.</a1>
    <a2>Their teacher mixed them up.</a2>
  </item>
  <item id="s100" asks-for="effect" most-plausible-alternative="2">
    <p>The twins wore the same outfit.</p>
    <a1>They quarrelled at the table.</a1>
    <a2>Their teacher mixed them up.</a2>
  </item>
  <item id="s101" asks-for="cause" most-plausible-alternative="1">
    <p>The geese flew south.</p>
    <a1>Autumn was turning to winter.</a1>
    <a2>Someone had come too close to their nest.</a2>
  </item>
  <item id="s102" asks-for="cause" most-plausible-alternative="2">
    <p>The geese hissed at the walker.</p>
    <a1>Autumn was turning to winter.</a1>
    <a2>Someone had come too close to their nest.</a2>
  </item>
  <item id="s103" asks-for="effect" most-plausible-alternative="2">
    <p>The apprentice added blue to the yellow paint.</p>
    <a1>The mixture turned runny.</a1>
    <a2>The mixture turned green.</a2>
  </item>
  <item id="s104" asks-for="effect" most-plausible-alternative="1">
    <p>The apprentice added water to the thick paint.</p>
    <a1>The mixture turned runny.</a1>
    <a2>The mixture turned green.</a2>
  </item>
  <item id="s105" asks-for="cause" most-plausible-alternative="1">
    <p>The van would not fit under the bridge.</p>
    <a1>Its load was stacked too high.</a1>
    <a2>Its fuel tank was dry.</a2>
  </item>
  <item id="s106" asks-for="cause" most-plausible-alternative="2">
    <p>The van sputtered to a halt on the motorway.</p>
    <a1>Its load was stacked too high.</a1>
    <a2>Its fuel tank was dry.</a2>
  </item>
  <item id="s107" asks-for="effect" most-plausible-alternative="2">
    <p>Wei read a ghost story alone at night.</p>
    <a1>He giggled out loud.</a1>
    <a2>He jumped at every creak.</a2>
  </item>
  <item id="s108" asks-for="effect" most-plausible-alternative="1">
    <p>Wei read a very funny comic on the bus.</p>
    <a1>He giggled out loud.</a1>
    <a2>He jumped at every creak.</a2>
  </item>
  <item id="s109" asks-for="cause" most-plausible-alternative="1">
    <p>The office workers took the stairs.</p>
    <a1>The lift was out of order.</a1>
    <a2>The room was stuffy.</a2>
  </item>
  <item id="s110" asks-for="cause" most-plausible-alternative="2">
    <p>The office workers opened all the windows.</p>
    <a1>The lift was out of order.</a1>
    <a2>The room was stuffy.</a2>
  </item>
  <item id="s111" asks-for="effect" most-plausible-alternative="1">
    <p>The student revised every chapter twice.</p>
    <a1>He found the exam easy.</a1>
    <a2>He was barred from the exam.</a2>
  </item>
  <item id="s112" asks-for="effect" most-plausible-alternative="2">
    <p>The student hid notes up his sleeve and was seen.</p>
    <a1>He found the exam easy.</a1>
    <a2>He was barred from the exam.</a2>
  </item>
  <item id="s113" asks-for="cause" most-plausible-alternative="2">
    <p>The bananas went black and mushy.</p>
    <a1>They had been picked too early.</a1>
    <a2>They had sat in the bowl for three weeks.</a2>
  </item>
  <item id="s114" asks-for="cause" most-plausible-alternative="1">
    <p>The bananas were hard and green.</p>
    <a1>They had been picked too early.</a1>
    <a2>They had sat in the bowl for three weeks.</a2>
  </item>
  <item id="s115" asks-for="effect" most-plausible-alternative="1">
    <p>The moon passed in front of the sun.</p>
    <a1>The sky darkened at midday.</a1>
    <a2>A rainbow arched over the hills.</a2>
  </item>
  <item id="s116" asks-for="effect" most-plausible-alternative="2">
    <p>The sun broke through the drizzle.</p>
    <a1>The sky darkened at midday.</a1>
    <a2>A rainbow arched over the hills.</a2>
  </item>
  <item id="s117" asks-for="cause" most-plausible-alternative="1">
    <p>Sofia walked home barefoot.</p>
    <a1>Her new shoes had given her blisters.</a1>
    <a2>She had no umbrella for the shower.</a2>
  </item>
  <item id="s118" asks-for="cause" most-plausible-alternative="2">
    <p>Sofia walked home under a newspaper.</p>
    <a1>Her new shoes had given her blisters.</a1>
    <a2>She had no umbrella for the shower.</a2>
  </item>
  <item id="s119" asks-for="effect" most-plausible-alternative="2">
    <p>The barber's clippers slipped.</p>
    <a1>The client left a large tip.</a1>
    <a2>The client had a bald patch.</a2>
  </item>
  <item id="s120" asks-for="effect" most-plausible-alternative="1">
    <p>The barber finished a perfect trim.</p>
    <a1>The client left a large tip.</a1>
    <a2>The client had a bald patch.</a2>
  </item>
</copa-corpus>
